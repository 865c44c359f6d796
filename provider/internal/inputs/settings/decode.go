package settings

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

// Decode fills a k8s.io/api struct with a throwaway copy of a value, and returns the paths of its unknowns.
// Secrets are revealed. An unknown is left at its zero value; in a list it keeps its place.
// The copy must never be submitted: those structs drop false, and lose the fields that are newer than they are.
func Decode(v property.Value, into any) (unknown []property.Path, err error) {
	text, err := json.Marshal(tree.Plain(v))
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if err != nil {
		if v.HasSecrets() {
			err = errors.New("a value has the wrong type (the cause is withheld, as it may quote a secret)")
		}
		return nil, fmt.Errorf("decoding %s: %w", reflect.TypeOf(into), err)
	}
	return unknownPaths(v, property.Path{}, nil), nil
}

func unknownPaths(v property.Value, path property.Path, found []property.Path) []property.Path {
	switch {
	case v.IsComputed():
		return append(found, path)
	case !v.HasComputed():
	case v.IsArray():
		for i, item := range v.AsArray().All {
			found = unknownPaths(item, path.AppendIndex(i), found)
		}
	case v.IsMap():
		for key, value := range v.AsMap().AllStable {
			found = unknownPaths(value, path.AppendKey(key), found)
		}
	}
	return found
}
