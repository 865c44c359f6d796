// Package mask keeps secrets out of messages.
package mask

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	placeholder = "[secret]"
	// shortest keeps a secret such as "1" from blotting out every digit of a message.
	shortest = 4
	// stretch is how many bytes in a row a text must share with a secret to count as a part of it.
	stretch = 8
)

var word = regexp.MustCompile(`[\pL\pN]+`)

// Secrets are texts to hide, the longest first, since one may hold another.
type Secrets []string

// With returns the secrets and some more.
func (s Secrets) With(texts ...string) Secrets {
	all := map[string]bool{}
	for _, text := range slices.Concat(s, texts) {
		if text = strings.TrimSpace(text); len(text) >= shortest {
			all[text] = true
		}
	}
	return slices.SortedFunc(maps.Keys(all), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
}

// Hide replaces whole secrets, which is how Kubernetes quotes the values that it objects to.
func (s Secrets) Hide(text string) string {
	for _, secret := range s {
		text = strings.NewReplacer(secret, placeholder, escaped(secret), placeholder).Replace(text)
	}
	return text
}

// HideParts is Hide for what a container has printed, which may be one value from a secret file, one line of
// a key, or the start of a password. It also replaces each word and each stretch that a secret has too.
func (s Secrets) HideParts(text string) string {
	hidden := make([]bool, len(text))
	hide := func(start, length int) {
		for i := range length {
			hidden[start+i] = true
		}
	}
	// The text is indexed and the secrets are scanned, because a secret can be far the longer.
	stretches, words := map[string][]int{}, map[string][]int{}
	for start := 0; start+stretch <= len(text); start++ {
		if part := text[start : start+stretch]; !strings.ContainsAny(part, " \t\n") {
			stretches[part] = append(stretches[part], start)
		}
	}
	for _, span := range word.FindAllStringIndex(text, -1) {
		if part := text[span[0]:span[1]]; len(part) >= shortest {
			words[part] = append(words[part], span[0])
		}
	}
	hideAll := func(index map[string][]int, part string) {
		for _, start := range index[part] {
			hide(start, len(part))
		}
		delete(index, part)
	}

	for _, secret := range s {
		for _, form := range slices.Compact([]string{secret, escaped(secret)}) {
			for start := range len(text) {
				if strings.HasPrefix(text[start:], form) {
					hide(start, len(form))
				}
			}
			for start := 0; start+stretch <= len(form); start++ {
				hideAll(stretches, form[start:start+stretch])
			}
			for _, part := range word.FindAllString(form, -1) {
				hideAll(words, part)
			}
		}
	}

	var shown strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			shown.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			shown.WriteString(placeholder)
		}
	}
	return strings.ToValidUTF8(shown.String(), "")
}

func escaped(secret string) string {
	quoted := strconv.Quote(secret)
	return quoted[1 : len(quoted)-1]
}
