package stack

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync"
)

// keyService is the address of a stand-in for Vault, which hands each stack's key back as it got it. Pulumi encrypts the state with
// that key as usual. A passphrase would have it derive one for every command, and that is a sixth of the tests' CPU time.
var keyService = sync.OnceValue(func() string {
	return httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		var key struct {
			Plaintext  string `json:"plaintext"`
			Ciphertext string `json:"ciphertext"`
		}
		if err := json.NewDecoder(request.Body).Decode(&key); err != nil {
			http.Error(reply, err.Error(), http.StatusBadRequest)
			return
		}
		key.Plaintext, key.Ciphertext = cmp.Or(key.Plaintext, key.Ciphertext), cmp.Or(key.Plaintext, key.Ciphertext)
		_ = json.NewEncoder(reply).Encode(map[string]any{"data": key}) // Pulumi tells of a broken answer.
	})).URL
})
