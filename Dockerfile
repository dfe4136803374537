FROM python:3.11-slim

# The server writes nothing, so it also runs on a read-only file system.
ENV PYTHONDONTWRITEBYTECODE=1 PYTHONUNBUFFERED=1 PORT=8080

WORKDIR /app
COPY pyproject.toml README.md LICENSE ./
COPY phoenix2pytest phoenix2pytest
RUN pip install --no-cache-dir ".[web]"

USER 65534:65534
EXPOSE 8080
# `serve` reads PORT. Without P2P_API_TOKEN it refuses every client outside the container.
CMD ["phoenix2pytest", "serve", "--host", "0.0.0.0"]
