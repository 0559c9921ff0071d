FROM python:3.11-slim-bookworm

ENV PYTHONUNBUFFERED=1 OCCAM_DATA_DIR=/data OCCAM_CACHE_DIR=/cache
RUN useradd --system --create-home --uid 10001 occam \
    && install -d -o occam -m 700 /data /cache

COPY . /source
RUN pip install --no-cache-dir -c /source/constraints.txt /source && rm -r /source

USER occam
EXPOSE 8000
CMD ["occam", "web", "--host", "0.0.0.0"]
