FROM python:3.13-slim AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY app app
COPY static static
COPY templates templates
RUN python -m venv /opt/kernelwalk && /opt/kernelwalk/bin/pip install --no-cache-dir .

FROM python:3.13-slim
COPY --from=build /opt/kernelwalk /opt/kernelwalk
ENV PATH=/opt/kernelwalk/bin:$PATH
USER 10001
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz', timeout=3)"]
CMD ["kernelwalk", "serve", "--host", "0.0.0.0"]
