"""Every rule about natural language: what a sentence says, asks for or goes against."""
