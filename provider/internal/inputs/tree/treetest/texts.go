package treetest

import "math/rand/v2"

// Texts returns seeded mixtures of all that YAML, Pulumi YAML and HCL give a meaning to.
func Texts(seed uint64, count int) []string {
	parts := []string{"$", "$", "${", "$${", "%", "%{", "%%{", "{", "}", "~", `"`, "'", `\`, `\n`, `\u0041`, "\n", "\n", "\r\n", "\r", "\t", " ", "#", ": ", "- ",
		"a", "é", "😀", "\x01", "\u2028", "EOT", "fn::join", "${HOSTNAME##*-}", "$(POD)"}
	random, texts := rand.New(rand.NewPCG(seed, 0)), make([]string, count)
	for i := range texts {
		for range random.IntN(8) {
			texts[i] += parts[random.IntN(len(parts))]
		}
	}
	return texts
}
