"""How each agent's client words its errors: one module for each, named by its adapter and by its hooks."""
