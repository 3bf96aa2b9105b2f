/** Returns the message of `error` without a final period, for use inside a sentence. */
export function getErrorMessage(error: unknown): string {
  // net.connect reports the failures of a host's addresses as an AggregateError with no message.
  const cause = error instanceof AggregateError ? error.errors[0] : error;
  return (cause instanceof Error ? cause.message : String(cause)).trim().replace(/\.$/, "");
}
