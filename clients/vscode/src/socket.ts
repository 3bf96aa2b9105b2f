// Parses a course daemon's address, and opens the TCP or TLS connection.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import * as net from "node:net";
import { PassThrough } from "node:stream";
import * as tls from "node:tls";
import { getErrorMessage } from "./errorMessage";
import { createOpenSettingAction, StartupError } from "./startupError";
import type { StreamPair } from "./transport";

const ADDRESS_PATTERN = /^(tls:\/\/)?(?:\[([\da-f:.]+)\]|([\w.-]+)):(\d{1,5})$/i;
const CONNECT_TIMEOUT_MS = 10_000;
const KEEP_ALIVE_MS = 30_000;
const CLOSE_DELAY_MS = 250;

export interface Endpoint {
  host: string;
  port: number;
  useTls: boolean;
}

export function parseAddress(address: string): Endpoint {
  const [, scheme, ipv6Address, hostName, portText] = ADDRESS_PATTERN.exec(address) ?? [];
  const host = (ipv6Address ?? hostName)?.toLowerCase();
  const port = Number(portText);
  if (!host || port < 1 || port > 65535) {
    const message = `The course address "${address}" is not of the form HOST:PORT. Correct or clear it.`;
    throw new StartupError(
      "bad course address",
      message,
      createOpenSettingAction("plagls.course.address"),
    );
  }
  const isLoopback =
    host === "localhost" || host === "::1" || (net.isIPv4(host) && host.startsWith("127."));
  return { host, port, useTls: scheme !== undefined || !isLoopback };
}

function createCertificateError(problem: string, error: unknown): StartupError {
  const message = `${problem} (${getErrorMessage(error)}), so nothing was sent. Ask your teacher for the certificate, and name it in plagls.course.certificate.`;
  return new StartupError(
    "not trusted",
    message,
    createOpenSettingAction("plagls.course.certificate"),
  );
}

export async function connectSocket(
  { host, port, useTls }: Endpoint,
  certificatePath: string,
  signal: AbortSignal,
): Promise<StreamPair> {
  const ca =
    useTls && certificatePath
      ? await readFile(certificatePath).catch((error) => {
          throw createCertificateError(`The certificate ${certificatePath} cannot be read`, error);
        })
      : undefined;
  const servername = net.isIP(host) ? undefined : host;
  const socket = useTls
    ? tls.connect({ host, port, servername, ca, rejectUnauthorized: true })
    : net.connect({ host, port });
  socket.setTimeout(CONNECT_TIMEOUT_MS, () =>
    socket.destroy(new Error(`timed out after ${CONNECT_TIMEOUT_MS} ms`)),
  );
  try {
    await once(socket, useTls ? "secureConnect" : "connect", { signal });
  } catch (error) {
    socket.destroy();
    if (socket instanceof tls.TLSSocket && socket.authorizationError) {
      throw createCertificateError(`TLS verification of ${host}:${port} failed`, error);
    }
    throw new Error(
      `The course daemon at ${host}:${port} cannot be reached (${getErrorMessage(error)})`,
    );
  }
  socket.setTimeout(0).setNoDelay().setKeepAlive(true, KEEP_ALIVE_MS);

  // The client drops unread messages when either stream closes, and an authentication error
  // arrives just before the socket closes. So the reader closes CLOSE_DELAY_MS later.
  const reader = new PassThrough();
  const writer = new PassThrough();
  writer.pipe(socket).pipe(reader, { end: false });
  socket.on("error", () => socket.destroy());
  socket.on("close", () => setTimeout(() => reader.destroy(), CLOSE_DELAY_MS));
  return { reader, writer, close: () => socket.destroy() };
}
