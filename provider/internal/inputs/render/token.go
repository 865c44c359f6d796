package render

// Token is the object's resource type in pulumi-kubernetes.
func (o Object) Token() string {
	if o.APIVersion == "v1" {
		return "kubernetes:core/v1:" + o.Kind
	}
	return "kubernetes:" + o.APIVersion + ":" + o.Kind
}
