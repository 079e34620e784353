# From this folder: conda env create -f environment.yml (or mamba, or micromamba create -f environment.yml)
# A test holds this list to the dependencies in pyproject.toml.
name: epikit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - ipycanvas>=0.13
  - ipywidgets>=8.1
  - joblib>=1.4
  - jupyterlab>=4.2
  - lazy-loader>=0.4
  - matplotlib-base>=3.9 # matplotlib without Qt
  - nbval>=0.11
  - numba>=0.61
  - numpy>=2.0
  - papermill>=2.6
  - pillow>=10.1
  - scikit-image>=0.25
  - scikit-learn>=1.6
  - scipy>=1.13
  - threadpoolctl>=3.5
  - tifffile>=2024.8
  - tqdm>=4.66
  - pip
  - pip: # the codecs come as their makers' wheels, so both ways to install decode alike
      - av>=19.2
      - openimageio>=3.2
      - -e .
