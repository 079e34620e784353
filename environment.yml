# From this folder: conda env create -f environment.yml (or mamba, or micromamba create -f environment.yml)
# A test holds this list to the dependencies in pyproject.toml.
name: epikit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.15
  - anywidget>=0.9
  - filelock>=3.15
  - ipywidgets>=8.1
  - joblib>=1.4
  - jupyterlab>=4.2
  - lazy-loader>=0.4
  - matplotlib-base>=3.9 # matplotlib without Qt
  - nbval>=0.11
  - numba>=0.61,<0.69
  - numpy>=2.0
  - papermill>=2.6
  - pillow>=12.0
  - scikit-image>=0.25
  - scikit-learn>=1.6
  - scipy>=1.13
  - threadpoolctl>=3.5
  - tifffile>=2026.3.3
  - tqdm>=4.66
  - pip
  - pip: # the codecs come as their makers' wheels, so both ways to install decode alike
      - av>=19.2
      - imagecodecs>=2026.3.6
      - openimageio>=3.2.3
      - pillow-heif>=1.1
      - -e .
