"""What answers a request: the gate, what a visitor may see, and the routes."""
