package rules

// These rules are `drlatch check`'s alone. In a cluster the API server enforces the first three, and no webhook is
// called for the objects of the others.
var (
	SchemaInvalid = define("schema-invalid", Refused, "The API server refuses the object.")
	UnknownField  = define("unknown-field", Refused,
		"kubectl is refused. From any other client the API server drops the field, and acts on the rest.")
	UnknownKind    = define("unknown-kind", Refused, "The API server serves no such kind.")
	ConfigMisnamed = define("config-misnamed", Warned, "Ramen reads its configuration from a ConfigMap of one name alone.")
	NotChecked     = define("not-checked", Warned, "A fault in the object would go unnoticed.")
)

// Finding returns a finding of the rule at a field. Text from an object must go through Quote or Plain.
func (r *Rule) Finding(field, format string, args ...any) Finding {
	return r.at(field, format, args...)
}
