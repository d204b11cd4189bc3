// Package files turns the CLI's --config files and built-in profiles into targets
// and inventories. The files hold the manifests that the operator takes.
package files

import (
	"context"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kollect/kollect/api/v1alpha1"
	"github.com/kollect/kollect/internal/config"
	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/manifest"
	"github.com/kollect/kollect/internal/sink"
	"github.com/kollect/kollect/internal/sink/guard"
)

// implicitID names the inventory of built-in profiles, and of a configuration that has none.
var implicitID = inventory.ID{Namespace: inventory.CLINamespace, Name: "default"}

// Options say where the configuration comes from.
type Options struct {
	// Paths are files, directories, or "-" for Stdin.
	Paths []string
	Stdin io.Reader
	// Profiles are the built-in ones to use. With none, the usual ones are used
	// unless the files say what to collect.
	Profiles []string
	// Prune ends the rows of targets that the implicit inventory no longer has.
	Prune     bool
	ScrubKeys []string
	// All keeps the default profiles whatever the files say, for a run that also
	// collects whole objects.
	All bool
	// ChooseDigestKey is called once it is known whether the files hold a sink.
	// Without it, or if it returns nil, free text is recorded by name alone.
	ChooseDigestKey func(hasSinks bool) ([]byte, error)
	// Backends check the sinks.
	Backends sink.Registry
}

// Config is a configuration without errors.
type Config struct {
	// Targets are those of all the inventories.
	Targets     []*config.Target
	Inventories []Inventory
	Warnings    []string
	// DigestKey is nil if there is none.
	DigestKey []byte
	compiler  *config.Compiler
}

// Inventory is an inventory with the sinks that it may write to.
type Inventory struct {
	*config.Inventory
	Generation int64
	// MaxBytes bounds a document of --output DIR. 0 means the default.
	MaxBytes int64
	Sinks    []sink.Resolved
}

// loader compiles files.
type loader struct {
	*files
	compiler  *config.Compiler
	digestKey []byte
}

func newLoader(ctx context.Context, options Options) (loader, error) {
	read, err := readFiles(ctx, options)
	if err != nil {
		return loader{}, err
	}
	// The CLI acts with its user's own credentials, so it has none to guard.
	policy := config.Policy{TrustedNamespaces: []string{"*"}, ScrubKeys: options.ScrubKeys, MaxExportBytes: sink.DefaultMaxBytes, CheckSink: options.Backends.Checker(guard.CLI())}
	if options.ChooseDigestKey != nil {
		policy.DigestKey, err = options.ChooseDigestKey(has[v1alpha1.Sink](read))
		if err != nil {
			return loader{}, err
		}
	}
	l := loader{read, config.NewCompiler(policy, read), policy.DigestKey}
	l.implyTargets()
	return l, nil
}

// Load reads and checks the whole configuration. Its error lists every problem
// with its file and line.
func Load(ctx context.Context, options Options) (*Config, error) {
	l, err := newLoader(ctx, options)
	if err != nil {
		return nil, err
	}
	var dangling manifest.Errors
	if err := l.check(ctx, &dangling); err != nil {
		return nil, err
	}
	// A reference to nothing is an error here, or a misspelt name would pass for
	// a run with nothing to do. It is reported only if there is no other error,
	// since an object that failed to load causes such references.
	if len(l.errors) == 0 {
		l.errors = dangling
	}
	if len(l.errors) > 0 {
		return nil, unique(l.errors).Err()
	}
	l.warnOfUnverifiedTLS(options.Backends)
	cfg := &Config{DigestKey: l.digestKey, compiler: l.compiler}
	if err := l.addInventories(ctx, cfg); err != nil {
		return nil, err
	}
	if err := l.addImplicitInventory(ctx, cfg, options); err != nil {
		return nil, err
	}
	if len(l.errors) > 0 {
		return nil, unique(l.errors).Err()
	}
	cfg.Warnings = l.allWarnings()
	return cfg, nil
}

// implyTargets gives each profile that no target names a target for everything.
func (l loader) implyTargets() {
	named := map[v1alpha1.Reference]bool{}
	for target := range each[v1alpha1.Target](l.files) {
		named[target.Profile()] = true
	}
	for profile, from := range each[*v1alpha1.KollectProfile](l.files) {
		ref := referenceTo(profile)
		switch {
		case named[ref]:
		case l.byKey[key{"KollectTarget", ref}] != nil:
			l.warnings = append(l.warnings, from.document.Errorf("KollectProfile %s is not used: the target of that name has another profile", ref.Name))
		default:
			l.add("KollectTarget", &entry{document: from.document, broken: from.broken, object: &v1alpha1.KollectTarget{
				ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name},
				Spec:       v1alpha1.TargetSpec{ProfileRef: ref.Name},
			}})
		}
	}
}
