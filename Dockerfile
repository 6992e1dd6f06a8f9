# The server, without PyTorch. docs/serving.md says how to run it.
FROM python:3.14-slim AS build
COPY . /source
RUN python -m venv /opt/inkdigit && /opt/inkdigit/bin/pip install --no-cache-dir "/source[serve]"

FROM python:3.14-slim
COPY --from=build /opt/inkdigit /opt/inkdigit
ENV PATH=/opt/inkdigit/bin:$PATH
RUN useradd --uid 10001 --create-home inkdigit
USER 10001
WORKDIR /home/inkdigit
EXPOSE 8000
HEALTHCHECK --start-period=20s CMD ["python", "-c", \
  "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/health'); assert c.getresponse().status == 200"]
ENTRYPOINT ["inkdigit", "serve", "--host", "0.0.0.0"]
