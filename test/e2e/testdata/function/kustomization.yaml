namespace: prod
namePrefix: eu-
resources:
  - service.yaml
configMapGenerator:
  - name: settings
    literals: [mode=fast]
transformers:
  - group.yaml
