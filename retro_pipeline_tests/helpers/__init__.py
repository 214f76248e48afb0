"""What the tests share: scratch projects, sample inputs, mocks and servers."""
