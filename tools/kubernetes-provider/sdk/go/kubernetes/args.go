// Package kubernetes has what the provider needs of its namesake in order to compile.
package kubernetes

// UntypedArgs is an object of any kind.
type UntypedArgs map[string]any
