package settings

import (
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

var (
	// Kubernetes' parser takes minutes over 1e-999999999, so it sees only quantities of a sane length.
	saneQuantity = regexp.MustCompile(`^[+-]?(\d{1,30}(\.\d{0,30})?|\.\d{1,30})([a-zA-Z]{0,2}|[eE][+-]?\d{1,2})$`)
	everydaySize = regexp.MustCompile(`(?i)^\s*(\d{1,30}(?:\.\d{1,30})?)\s*([kmgtp])(i?)b?\s*$`)
)

// quantity reads text such as 10Gi, or a number.
func (in input) quantity() (resource.Quantity, bool) {
	text := in.text()
	if in.IsNumber() {
		text = fmt.Sprint(tree.Plain(in.Value))
	}
	if !saneQuantity.MatchString(text) {
		return resource.Quantity{}, false
	}
	quantity, err := resource.ParseQuantity(text)
	return quantity, err == nil
}

func checkQuantity(in input) bool {
	if _, ok := in.quantity(); ok {
		return true
	}
	advice := "a number with a suffix such as m, M, Mi, G or Gi"
	if parts := everydaySize.FindStringSubmatch(in.text()); parts != nil && !in.Secret() {
		number, unit := parts[1], strings.ToUpper(parts[2])
		advice = number + unit + "i"
		if parts[3] == "" {
			advice = number + strings.Replace(unit, "K", "k", 1) + " or " + advice
		}
	}
	in.fail("%s is not a Kubernetes quantity: write %s", in, advice)
	return false
}
