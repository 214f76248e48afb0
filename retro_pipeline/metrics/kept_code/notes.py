"""The values of `kept_code.note`, which say why a session's figures are missing or incomplete."""

# With these, `lines_kept` is null.
TOO_EARLY = "The seven days are not up yet."
NOT_UPDATED = "The clone has not been updated since the seven days were up."
NO_REPOSITORY = "There is no git repository."
UNREADABLE = "Git cannot read the repository, or it has no commit."
OTHER_REPOSITORY = "Its files belong to another repository."
YOUNGER_HISTORY = "The default branch begins after the seven days."
TOO_SHALLOW = "The clone is shallow, and begins after the seven days."
LACKS_OBJECTS = "The clone is partial: it lacks files that are needed, or they are too large to read."
NO_TEXTS = "The policy removed its texts before it could be judged."
NOT_JUDGED_BY_SENDER = "It had not been judged when it was shared."

# With these, `lines_kept` is known, and what became of the other lines is not.
PARTLY_SHALLOW = "The clone is shallow, and lacks some commits of the seven days."
PARTLY_LACKING = "The clone is partial, and lacks some versions of the files."
