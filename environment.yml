# micromamba create -f environment.yml   (or: conda env create -f environment.yml)
name: boostseq
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - --requirement requirements.txt
      - --editable .
