format: jb-book
root: chapters/intro
parts:
  - caption: Before you start
    chapters:
      - file: chapters/primer
  - caption: I. Bursts in single cells
    chapters:
      - glob: chapters/0[1-4]_*
  - caption: II. A hidden regulator
    chapters:
      - glob: chapters/0[5-7]_*
  - caption: III. Your own data
    chapters:
      - glob: chapters/0[89]_*
  - caption: IV. Beyond one model
    chapters:
      - glob: chapters/1[0-2]_*
  - caption: V. More from each experiment
    chapters:
      - glob: chapters/1[3-9]_*
  - caption: How to
    chapters:
      - file: docs/tutorial
      - file: docs/long_table
      - file: docs/doses
      - file: docs/responses
      - file: docs/matrices
      - file: docs/labelled
      - file: docs/time_courses
      - file: docs/reports
      - file: docs/cluster
  - caption: Reference
    chapters:
      - file: docs/commands
      - file: docs/input_files
      - file: docs/results
      - file: docs/models
      - file: docs/api
  - caption: Methods and evidence
    chapters:
      - file: docs/methods_counts
      - file: docs/methods_matrices
      - file: docs/methods_time
      - file: docs/methods_diffusion
      - file: docs/methods_hidden_tf
      - file: docs/performance
  - caption: Study and teaching
    chapters:
      - file: docs/notation
      - file: docs/glossary
      - file: docs/corrections
      - file: docs/teaching
      - file: docs/bibliography
