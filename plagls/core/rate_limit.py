"""Rate limiting."""

from time import monotonic


class TokenBucket:
    """Starts full. Its balance may go negative, so a cost can be charged after it is incurred."""

    def __init__(self, tokens_per_second: float, capacity: float) -> None:
        self._tokens_per_second = tokens_per_second
        self._capacity = capacity
        self._balance = capacity
        self._updated_at = monotonic()

    def consume_tokens(self, amount: float) -> float:
        """Subtract `amount`, and return the seconds until the balance is no longer negative."""
        now = monotonic()
        refill = (now - self._updated_at) * self._tokens_per_second
        self._balance = min(self._capacity, self._balance + refill) - amount
        self._updated_at = now
        return max(0.0, -self._balance / self._tokens_per_second)
