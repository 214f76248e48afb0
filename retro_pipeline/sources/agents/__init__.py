"""One adapter per agent. An adapter turns its agent's files into neutral events and judges nothing."""
