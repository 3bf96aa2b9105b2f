<?php
// This file is part of Moodle - https://moodle.org/
//
// Moodle is free software: you can redistribute it and/or modify
// it under the terms of the GNU General Public License as published by
// the Free Software Foundation, either version 3 of the License, or
// (at your option) any later version.
//
// Moodle is distributed in the hope that it will be useful,
// but WITHOUT ANY WARRANTY; without even the implied warranty of
// MERCHANTABILITY or FITNESS FOR A PARTICULAR PURPOSE.  See the
// GNU General Public License for more details.
//
// You should have received a copy of the GNU General Public License
// along with Moodle.  If not, see <https://www.gnu.org/licenses/>.

namespace plagiarism_plagls;

use core\url;
use Firebase\JWT\JWT;
use GuzzleHttp\Exception\GuzzleException;

/**
 * The HTTP client of the server's Moodle API. It signs requests, and never sends the secret.
 *
 * @package    plagiarism_plagls
 * @copyright  2027 The plagls contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class client {
    /** @var int The validity of a signed request or link. */
    private const TOKEN_LIFETIME_SECONDS = 60;

    /** @var int The timeout for establishing a connection. */
    private const CONNECT_TIMEOUT_SECONDS = 10;

    /** @var int The timeout for a whole request, including an upload. */
    private const REQUEST_TIMEOUT_SECONDS = 300;

    /** @var \stdClass The plugin's site settings. */
    private readonly \stdClass $config;

    /**
     * Read the site settings.
     *
     * @throws server_exception If they are incomplete, or were saved on a site with another URL.
     */
    public function __construct() {
        global $CFG;
        $this->config = get_config('plagiarism_plagls');
        if (empty($this->config->serverurl) || empty($this->config->secret)) {
            throw new server_exception(get_string('error_notconfigured', 'plagiarism_plagls'));
        }
        // A staging copy of the database would otherwise replace and erase the real site's submissions.
        if ($this->config->wwwroot !== $CFG->wwwroot) {
            throw new server_exception(get_string('error_sitemoved', 'plagiarism_plagls', $this->config->wwwroot));
        }
    }

    /**
     * Send a request, and return the decoded JSON response.
     *
     * @param string $method
     * @param string $path Relative to the API's root.
     * @param array $options Guzzle request options.
     * @return \stdClass
     * @throws server_exception Its code is the HTTP status, or 0 if there was no valid response.
     */
    public function send_request(string $method, string $path, array $options = []): \stdClass {
        $token = $this->sign_claims(['aud' => 'plagls-api', 'request' => "$method $path"]);
        try {
            $response = \core\di::get(\core\http_client::class)->request($method, "{$this->config->serverurl}/moodle/api/$path", [
                'headers' => ['Authorization' => "Bearer $token", 'Accept' => 'application/json'],
                'allow_redirects' => false,
                'http_errors' => false,
                'connect_timeout' => self::CONNECT_TIMEOUT_SECONDS,
                'timeout' => self::REQUEST_TIMEOUT_SECONDS,
            ] + $options);
        } catch (GuzzleException $exception) {
            $message = get_string('error_unreachable', 'plagiarism_plagls', $exception->getMessage());
            throw new server_exception($message, 0, $exception);
        }
        $status = $response->getStatusCode();
        $body = json_decode($response->getBody());
        if ($status === 200 && $body instanceof \stdClass) {
            return $body;
        }
        $message = $body->error ?? get_string('error_response', 'plagiarism_plagls', $status);
        throw new server_exception((string) $message, $status === 200 ? 0 : $status);
    }

    /**
     * Create or replace a resource.
     *
     * @param string $path Relative to the API's root.
     * @param upload $upload
     * @return \stdClass The decoded response.
     */
    public function send_upload(string $path, upload $upload): \stdClass {
        return $this->send_request('PUT', $path, ['multipart' => $upload->create_parts()]);
    }

    /**
     * Return a single-use link that opens a report.
     *
     * @param array $claims The user and what they may read.
     * @return url
     */
    public function create_launch_url(array $claims): url {
        $token = $this->sign_claims(['aud' => 'plagls-launch', 'jti' => \core\uuid::generate()] + $claims);
        return new url("{$this->config->serverurl}/moodle/launch", ['token' => $token]);
    }

    /**
     * Return a JWT with the given claims, the issuer and the validity period.
     *
     * @param array $claims
     * @return string
     */
    private function sign_claims(array $claims): string {
        $claims += ['iss' => $this->config->issuer, 'iat' => time(), 'exp' => time() + self::TOKEN_LIFETIME_SECONDS];
        return JWT::encode($claims, \core\encryption::decrypt($this->config->secret), 'HS256');
    }
}
