# Two targets: `web` runs the API and the dashboard, and `worker` adds PySR with its Julia.
FROM python:3.12-slim AS web

# The GPU profile passes an index of CUDA builds.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
ENV PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1 PHASESCOPE_HOME=/data

COPY constraints.txt /src/
RUN pip install --constraint /src/constraints.txt --index-url "$TORCH_INDEX" torch
COPY pyproject.toml README.md LICENSE* /src/
COPY backend /src/backend
COPY worker /src/worker
COPY frontend /src/frontend
RUN pip install --constraint /src/constraints.txt /src && rm -r /src

# A new named volume takes the owner of the folder that it is mounted on.
RUN useradd --create-home --uid 1000 phasescope \
    && install --directory --owner phasescope /data /secrets /opt/pysr
USER phasescope
WORKDIR /home/phasescope
EXPOSE 8050
CMD ["phasescope", "serve", "--host", "0.0.0.0", "--port", "8050", "--no-show-key"]

FROM web AS worker

ENV PHASESCOPE_PYSR_PYTHON=/opt/pysr/bin/python JULIA_DEPOT_PATH=/opt/pysr/depot
# The first import downloads Julia and compiles its packages, so no search has to.
RUN python -m venv /opt/pysr \
    && /opt/pysr/bin/pip install 'pysr>=2,<3' \
    && /opt/pysr/bin/python -c 'import pysr'
CMD ["phasescope", "worker"]
