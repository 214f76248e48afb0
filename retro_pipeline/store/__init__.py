"""Tables, migrations and queries. The only package that knows SQLAlchemy."""
