package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// doubled lists the enum members that the TypeScript SDK has been released with under names such as
// PlacementCheckPlacementCheckWarn. A new member does not belong here.
var doubled = map[string][]string{
	"PlacementCheck":  {"Refuse", "Warn", "Off"},
	"RolloutStrategy": {"Guarded", "Kubernetes"},
}

// keepDoubledNames adds those names as deprecated members. In schema.json, they would reach every language.
func keepDoubledNames(pkg *schema.Package) error {
	for name, members := range doubled {
		found, _ := pkg.GetType("nodenetwork:index:" + name)
		enum, ok := found.(*schema.EnumType)
		if !ok {
			return fmt.Errorf("the enum %s has been released, and must stay in schema.json", name)
		}
		for _, member := range members {
			value := strings.ToLower(member)
			if !slices.ContainsFunc(enum.Elements, func(element *schema.Enum) bool { return element.Value == value }) {
				return fmt.Errorf("the value %q of %s has been released, and must stay in schema.json", value, name)
			}
			enum.Elements = append(enum.Elements, &schema.Enum{
				Name:               name + name + member,
				Value:              value,
				DeprecationMessage: fmt.Sprintf("Use `%s.%s`.", name, member),
			})
		}
	}
	return nil
}
