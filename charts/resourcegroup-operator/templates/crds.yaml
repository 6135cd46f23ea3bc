{{- /*
These are templates, and not in crds/, so that an upgrade reaches them. Deleting a CRD
would delete every object of it, kpt's inventories too, so an uninstall keeps them.
*/}}
{{- range $file, $wanted := dict "kpt.dev_resourcegroups" .Values.crds.resourceGroups "rgstatus.dev_healthrules" .Values.crds.healthRules }}
{{- $crd := $.Files.Get (printf "files/%s.yaml" $file) | trimPrefix "---\n" | fromYaml }}
{{- $there := lookup $crd.apiVersion $crd.kind "" $crd.metadata.name }}
{{- $marks := dig "metadata" "annotations" dict $there }}
{{- $ours := and (eq (get $marks "meta.helm.sh/release-name") $.Release.Name) (eq (get $marks "meta.helm.sh/release-namespace") $.Release.Namespace) }}
{{- if and $wanted (or (not $there) $ours) }}
---
{{ merge $crd (dict "metadata" (dict "annotations" (dict "helm.sh/resource-policy" "keep"))) | toYaml }}
{{- end }}
{{- end }}
