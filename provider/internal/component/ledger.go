package component

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// reportVariable names the folder in which each run leaves an account of each network.
const reportVariable = "NODENETWORK_REPORT"

var errUnfinished = errors.New("the run has not ended, or was killed")

// ledger keeps the account of one network's run. Its methods accept nil, which a SpreadDeployment has.
type ledger struct {
	// account is the driver's. The rest is for the hooks and the steps too, which run beside it.
	account report.Account
	preview bool
	// voice hides the secrets, of which it learns more as the run goes on.
	voice *reporter

	mutex           sync.Mutex
	path            string
	notes, warnings []string
	err             error
}

// openLedger writes the account of a run that has failed, so that a kill leaves no earlier result behind. The names are what the inputs
// give, which may be at fault.
func (c *component) openLedger() error {
	l := &ledger{preview: c.ctx.DryRun(), voice: &c.reporter}
	c.reporter.ledger = l
	namespace, _ := c.target.namespaceOr(c.inputs.Get("namespace"), true) // A preview's has no error.
	l.account.Network, l.account.Namespace = inFileName(c.inputs.Get("network"), c.name), inFileName(namespace, "")
	folder := os.Getenv(reportVariable)
	if folder == "" {
		return nil
	}
	// Networks in two clusters may share both names.
	name := l.account.Namespace + "." + l.account.Network
	if first, _ := c.server.names.owners.LoadOrStore(name, c.owner); first != c.owner {
		name += "." + url.PathEscape(c.name)
	}
	l.path = filepath.Join(folder, name+".json")
	if err := cmp.Or(os.MkdirAll(folder, 0o777), l.write(report.Account{Network: l.account.Network, Namespace: l.account.Namespace}, errUnfinished)); err != nil {
		l.path = ""
		return report.Refusal(fmt.Sprintf("%s: the report cannot be written: %v. Name a folder that can be, or unset the variable", reportVariable, err))
	}
	return nil
}

// inFileName has _ for a value that is secret or not known.
func inFileName(value property.Value, unset string) string {
	if value.Secret() || value.IsComputed() {
		return "_"
	}
	return cmp.Or(url.PathEscape(cmp.Or(textOf(value), unset)), "_")
}

func (l *ledger) note(severity diag.Severity, text string) {
	if l == nil {
		return
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	switch severity {
	case diag.Warning:
		l.warnings = append(l.warnings, text)
	case diag.Info:
		l.notes = append(l.notes, text)
	}
}

// end writes the account, with the first error that it has been given. It is called before each step that fails returns, since
// the engine may then end this process.
func (l *ledger) end(err error) {
	if l == nil {
		return
	}
	l.mutex.Lock()
	l.err = cmp.Or(l.err, err)
	account := l.account
	account.Notes, account.Warnings = l.notes, l.warnings
	err = l.write(account, l.err)
	l.mutex.Unlock()
	if err != nil {
		l.voice.Warn(fmt.Sprintf("%s: the report was not written: %v.", reportVariable, err))
	}
}

// hasFailed is for --continue-on-error, under which a step fails and the run goes on.
func (l *ledger) hasFailed() bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.err != nil
}

// write leaves no half of a file.
func (l *ledger) write(account report.Account, cause error) error {
	if l.path == "" {
		return nil
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(account.Ended(l.preview, cause, l.voice.secrets.Hide)); err != nil {
		return err
	}
	if err := os.WriteFile(l.path+".partial", text.Bytes(), 0o666); err != nil {
		return err
	}
	return os.Rename(l.path+".partial", l.path)
}
