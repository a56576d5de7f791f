package task

import (
	"os"
	"slices"

	"linde.example/linde/internal/operator"
	"linde.example/linde/internal/sandbox"
	"linde.example/linde/internal/secret"
	"linde.example/linde/internal/session"
)

// brokerSecrets gives the task a token for each secret, and the certificate
// authorities that it needs: the broker's, and the operator's own.
func (t *task) brokerSecrets() error {
	specs := session.Secrets(t.effective())
	if specs = t.agentSecrets(specs); len(specs) == 0 && t.passSystemTrust() {
		return nil
	}
	outside := secret.Outside{Environ: os.Environ()}
	trust, err := secret.LoadTrust(outside, len(specs) > 0)
	if err != nil {
		return err
	}
	var authority []byte
	if len(specs) > 0 {
		// The state folder holds the private homes.
		outside.Untrusted = slices.Concat(t.view.Write, t.view.ReadOnly, []string{operator.Resolve(t.session.Dirs.State)})
		broker, err := t.issueTokens(secret.Config{Secrets: specs, Outside: outside, Trust: trust, Mediator: t.mediator})
		if err != nil {
			return err
		}
		t.interceptor, authority = broker, broker.Certificate()
		for _, store := range t.view.JavaStores() {
			if t.spec.Backend == sandbox.Namespaces { // it takes a mount
				t.view.Mounts = append(t.view.Mounts, sandbox.Mount{Kind: sandbox.Text, Target: store, Source: string(trust.JavaStore(store, authority))})
			}
		}
	}
	for _, bundle := range trust.Bundles(authority) {
		t.view.Provide(bundle.Name, bundle.PEM, bundle.Variables...)
	}
	return nil
}

func (t *task) issueTokens(config secret.Config) (*secret.Broker, error) {
	broker, err := secret.Open(t.ctx, config)
	if err != nil {
		return nil, err
	}
	if err := broker.CheckEnviron(t.view.Env); err != nil {
		return nil, err
	}
	for variable, token := range broker.Tokens() {
		t.view.Set(variable, token)
	}
	for _, s := range config.Secrets {
		if file := s.From.File; file != "" && t.view.Shows(file) {
			t.view.Protect(file) // or one task renames its folder, and the next reads it there
			t.view.Hide(file)
		}
	}
	return broker, nil
}
