version 1

tool linde
  is any-flags
  otherwise write

command approve,trust,restore,apply,discard: irreversible
  why answers for the operator
  safer ask the operator to run it

command prune: irreversible
  why deletes the receipts of earlier tasks
  safer ask the operator to run it
