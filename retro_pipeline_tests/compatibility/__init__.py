"""Holds the code to what each release offered and stored. Of the package, these modules import only public names."""
