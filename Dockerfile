FROM python:3.12-slim AS build
RUN python -m venv /opt/monitor
COPY . /source
RUN /opt/monitor/bin/pip install --no-cache-dir --constraint /source/constraints.txt \
    "/source[scale,apprise,mcp]"

FROM python:3.12-slim
COPY --from=build /opt/monitor /opt/monitor
RUN useradd --system --uid 10001 --home-dir /data monitor && install -d -o monitor /data
ENV PATH=/opt/monitor/bin:$PATH MONITOR_CONFIG=/config/monitor.yaml MONITOR_DATA=/data
VOLUME /data
USER monitor
WORKDIR /data
EXPOSE 8765
ENTRYPOINT ["monitor"]
CMD ["serve", "--host", "0.0.0.0"]
