# An overlay that sets another namespace must change the FlowSchema too.
namespace:
  - {kind: FlowSchema, path: spec/rules/subjects/serviceAccount/namespace}
