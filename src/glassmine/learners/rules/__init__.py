"""Rule learners: covering, probabilistic and genetic."""

METHODS = ("aq", "cn2", "cn4", "itrule", "esod", "pittsburgh", "michigan")
