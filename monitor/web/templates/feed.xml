<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>{{ urn }}:feed:{{ (tag or "") | urlencode }}{% if min_importance != "low" %}:{{ min_importance }}{% endif %}</id>
  <title>Subscription Monitor{% if tag %}: {{ tag }}{% endif %}</title>
  <link href="{{ home }}/"/>
  <updated>{{ updated.isoformat(timespec="seconds") }}</updated>
  {% for item in items %}
  {% set name = name_of(item) %}
  {% set page = home ~ "/changes/" ~ item.id %}
  {% set unlisted = item.teaser.point_count - item.teaser.points | length %}
  {% set html %}
    <ul>
    {% for point in item.teaser.points %}
      <li><a href="{{ page }}#point-{{ loop.index }}"><strong>{{ point.key_point }}</strong></a>
      {% if point.content != point.key_point %}<br>{{ point.content }}{% endif %}
      {% for url in point.urls if linkable(url) %} <a href="{{ linkable(url) }}">[{{ loop.index }}]</a>{% endfor %}
      </li>
    {% endfor %}
    {% if unlisted %}<li><a href="{{ page }}">+{{ unlisted }}</a></li>{% endif %}
    </ul>
    {% if item.source.site and linkable(item.source.url) %}<p><a href="{{ linkable(item.source.url) }}">{{ page_name(item.source.url, item.source.title) }}</a></p>{% endif %}
  {% endset %}
  <entry xml:lang="{{ item.teaser.language }}">
    <id>{{ urn }}:change:{{ item.id }}</id>
    <title>{{ name }}{% if item.teaser.verdict %}: {{ item.teaser.verdict }}{% endif %}</title>
    <author><name>{{ name }}</name></author>
    <link href="{{ page }}"/>
    {% if linkable(item.source.url) %}
    <link rel="related" href="{{ linkable(item.source.url) }}"/>
    {% endif %}
    <updated>{{ item.at.isoformat(timespec="seconds") }}</updated>
    {% for term in item.source.tags %}
    <category term="{{ term }}"/>
    {% endfor %}
    <category scheme="urn:subscription-monitor:importance" term="{{ item.teaser.importance }}" label="importance: {{ item.teaser.importance }}"/>
    <summary>{{ item.teaser.verdict }}</summary>
    <content type="html">{{ html | forceescape }}</content>
  </entry>
  {% endfor %}
</feed>
