package mask_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/mask"
)

func TestAWholeSecretIsHiddenAsItIsAndAsKubernetesQuotesIt(t *testing.T) {
	secrets := mask.Secrets{}.With("1", "open", ` open "sesame"`+"\n")

	assert.Equal(t, `1: [secret], or "[secret]"`, secrets.Hide(`1: open "sesame", or "open \"sesame\""`))
}

func TestAnyTellingPartOfASecretIsHiddenInAContainersOutput(t *testing.T) {
	secrets := mask.Secrets{}.With(
		`{"encrypt": "pUqJrVyVRj5jsiYE/kM+tF=="}`,
		"-----BEGIN KEY-----\nMIIEvQIBADANBgkq\nhkiG9w0BAQEF\n-----END KEY-----",
		"user = admin\npin = 4711",
		`a "b" c`,
		"größenwahn",
	)
	for output, want := range map[string]string{
		"bad key pUqJrVyVRj5jsiYE/kM+tF== given": "bad key [secret] given",
		"bad key pUqJrVyVR...":                   "bad key [secret]...",
		"line 3: hkiG9w0BAQEF":                   "line 3: [secret]",
		"wrong pin 4711 on port 47110":           "wrong pin [secret] on port 47110",
		`{"password":"a \"b\" c"}`:               `{"password":"[secret]"}`,
		"Xgrößenwä":                              "X[secret]ä",
		"        nothing to hide":                "        nothing to hide",
		"":                                       "",
	} {
		assert.Equal(t, want, secrets.HideParts(output))
	}
}

func TestASecretIsHiddenHoweverKubernetesSpellsIt(t *testing.T) {
	secrets := mask.Secrets{}.With(`a<b>"c`, "registry.test/Hidden-Project:v1")
	for quoted, want := range map[string]string{
		`Invalid value: "a<b>\"c"`:                        `Invalid value: "[secret]"`,
		`Invalid value: {"key":"a\u003cb\u003e\"c"}`:      `Invalid value: {"key":"[secret]"}`,
		`Hidden-Project-a-0 is down`:                      `Hidden-Project-a-0 is down`,
		`data: YTxiPiJj`:                                  `data: [secret]`,
		`HEAD /v2/hidden-project/manifests/v1: it is 404`: `HEAD /v2/[secret]/manifests/v1: it is 404`,
	} {
		assert.Equal(t, want, secrets.Hide(quoted))
	}
}
