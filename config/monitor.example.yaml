# An example to copy from; docs/reference/configuration.md describes every key.
#
# As it stands it fetches and sends nothing: each subscription is paused, and the sections that
# name other servers are commented out. ${NAME} reads an environment variable.

database: sqlite:///monitor.db      # beside this file; or postgresql://USER:${PASSWORD}@HOST/NAME
timezone: Asia/Shanghai             # default: this machine's
language: en                        # of summaries; default: each page's own
alert_after: 3                      # failed checks in a row before you are told

fetch:
  per_host_delay: 1s                # between two requests to one host
  timeout: 30s                      # for a whole request
  max_size: 20 MB                   # after decompression

retention:
  logs: 30d
  changes: forever
  # snapshots: 1y                   # default: 90 days, but a change keeps its before and after

# llm:                              # without it, summaries quote the page
#   preset: dashscope
#   api_key: ${DASHSCOPE_API_KEY}

# smtp:
#   host: mail.example.com
#   username: monitor@example.com
#   password: ${SMTP_PASSWORD}
#   from: monitor@example.com

# channels:
#   ops:                            # a signed POST for each change
#     type: webhook
#     url: https://hooks.example.com/monitor
#     secret: ${HOOK_SECRET}
#     min_importance: medium        # nothing for mere rewording
#   morning:                        # one email each working day
#     type: email
#     to: me@example.com
#     digest: weekdays 08:00

subscriptions:
  # A bare URL is enough. It is checked hourly, and reported to every channel.
  # - https://example.com/news

  - name: pricing
    paused: true
    url: https://example.com/pricing
    every: 30m
    goal: only price changes

  - name: 政策公告
    paused: true
    url: https://example.com/notices
    cron: "0 9,15 * * 1-5"          # 09:00 and 15:00, Monday to Friday
    language: zh
    only: added
    keywords: [岸电, 补贴]
    exclude_keywords: [招聘]
    stale_after: 30d                # say so if nothing changes for this long

  - name: terms
    paused: true
    url: https://example.com/terms
    every: 1d
    jitter: 1h
    select: "#content"              # quoted, because # starts a comment
    exclude: .feedback
    ignore: 'Build \d+'

  - name: releases
    paused: true
    url: https://api.example.com/search
    body: {product: gateway, limit: 20}   # sent as JSON, by POST
    select: $.results[*]
