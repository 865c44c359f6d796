package mask

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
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

// Hide replaces whole secrets, which is how Kubernetes quotes the values that it objects to. It takes an image's
// name or an address apart before it quotes one, so their parts go too where they stand in a path.
func (s Secrets) Hide(text string) string {
	for _, secret := range s {
		for _, form := range spellings(secret) {
			text = strings.ReplaceAll(text, form, placeholder)
		}
	}
	for _, secret := range s {
		if strings.ContainsFunc(secret, unicode.IsSpace) {
			continue
		}
		for part := range strings.FieldsFuncSeq(secret, func(char rune) bool { return strings.ContainsRune("/:@", char) }) {
			if len(part) < shortest {
				continue
			}
			for _, end := range []string{"/", ":"} {
				text = strings.NewReplacer("/"+part+end, "/"+placeholder+end, "/"+strings.ToLower(part)+end, "/"+placeholder+end).Replace(text)
			}
		}
	}
	return text
}

// HideParts masks what a container has printed, which may be one value from a secret file, one line of
// a key, or the start of a password. It replaces whole secrets, and each word and each stretch that a secret has too.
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
		for _, form := range spellings(secret) {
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

// spellings are a secret as it is, as Go and JSON quote it, and as a Secret holds it.
func spellings(secret string) []string {
	inGo := strconv.Quote(secret)
	inJSON, _ := json.Marshal(secret) // Any text can be.
	return slices.Compact([]string{secret, inGo[1 : len(inGo)-1], string(inJSON[1 : len(inJSON)-1]), base64.StdEncoding.EncodeToString([]byte(secret))})
}
