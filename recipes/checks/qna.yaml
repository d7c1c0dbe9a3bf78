# A skill for InstructLab's taxonomy, written by a language model for this check.
version: 2
created_by: gpubox
task_description: Turn a question into SQL.
seed_examples:
  - question: How many parcels are there?
    answer: SELECT COUNT(*) FROM parcels;
  - question: List the names of all depots.
    answer: SELECT name FROM depots;
  - question: What is the weight of the heaviest parcel?
    answer: SELECT MAX(weight) FROM parcels;
  - question: What is the mean length of a route?
    answer: SELECT AVG(length) FROM routes;
  - question: Which parcels are late?
    answer: SELECT * FROM parcels WHERE late;
