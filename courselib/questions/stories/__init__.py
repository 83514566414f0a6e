"""The material of random problems: small stories, and the dice that fill in their numbers.

A seed must give the same problem in every release. So nothing here may be reordered, reworded, added to or
removed: new material belongs in a new topic or level.
"""
