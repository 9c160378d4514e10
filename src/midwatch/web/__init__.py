"""The dashboard and the HTTP API. Only `midwatch serve` imports this."""
