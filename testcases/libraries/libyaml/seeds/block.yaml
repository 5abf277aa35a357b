name: a
items:
  - 1
  - 2
