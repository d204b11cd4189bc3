package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kollect/kollect/internal/cli/summary"
	"github.com/kollect/kollect/internal/config/digestkey"
	"github.com/kollect/kollect/internal/config/files"
	"github.com/kollect/kollect/internal/engine"
	"github.com/kollect/kollect/internal/inventory/format"
	"github.com/kollect/kollect/internal/inventory/pack"
	"github.com/kollect/kollect/internal/printer"
	"github.com/kollect/kollect/internal/sink/all"
	"github.com/kollect/kollect/internal/store"
	"github.com/kollect/kollect/internal/store/sqlite"
)

const maxClusterName = 253

var rowFormats = []string{"ndjson", "json", "yaml", "csv", "table"}

type collectFlags struct {
	job    engine.Job
	config files.Options

	from, contexts                     []string
	kubeconfig, cluster, digestKeyFile string
	output, format, print, store       string
	allowEmpty, watch, strict          bool
	// printing sends the rows to standard output, in place of the summary and the sinks.
	printing bool
}

func newCollectCommand() *cobra.Command {
	var f collectFlags
	cmd := &cobra.Command{
		Use:   "collect",
		Short: "Read a cluster or manifests, and record what is there",
		Long: `Read clusters or manifests, record a row for each object in the store and in any
sinks, and say what changed and what could not be read.

A row is removed only on proof that its object is gone. A denied namespace, a
broken file or a cluster that is down removes nothing.`,
		Example: `  kollect collect                                  # the current context, with the built-in profiles
  kollect collect -n shop --profile deployments -o csv
  kollect collect --context 'prod-*' --config inventory/ --watch
  helm template ./chart | kollect collect --from - --cluster shop`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.collect(cmd) },
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.config.Paths, "config", nil, "file or directory of profiles, targets, inventories and sinks (repeatable)")
	flags.StringSliceVar(&f.config.Profiles, "profile", nil, "only this built-in profile, beside any --config (repeatable)")
	flags.BoolVar(&f.job.All, "all", false, "also record the whole objects of every kind that can be listed")
	flags.BoolVar(&f.job.IgnoreMarkers, "ignore-markers", false, "also collect what kollect.dev/watch: disabled keeps out")
	flags.StringVar(&f.digestKeyFile, "digest-key-file", "", "key for the digests of free text (default $KOLLECT_DIGEST_KEY_FILE, then one beside the store)")
	flags.StringSliceVar(&f.config.ScrubKeys, "scrub-keys", nil, "more keys whose values are redacted")
	flags.StringSliceVarP(&f.job.Namespaces, "namespace", "n", nil, "only this namespace, and no cluster-scoped kinds (repeatable)")
	flags.StringArrayVar(&f.from, "from", nil, "read this file, directory or - in place of a cluster (repeatable)")
	flags.BoolVar(&f.allowEmpty, "allow-empty", false, "take input without any object as proof that nothing exists")
	addKubeconfigFlag(cmd, &f.kubeconfig)
	flags.StringArrayVar(&f.contexts, "context", nil, "kubeconfig context, or a glob of them (repeatable)")
	flags.StringVar(&f.cluster, "cluster", "", "the cluster's name in the output (default the context, or the base name of the first --from)")
	flags.BoolVarP(&f.watch, "watch", "w", false, "follow changes until interrupted")
	flags.StringVar(&f.store, "store", "", "the SQLite store, or none (default $KOLLECT_STORE, then kollect/inventory.db in your data directory)")
	flags.StringVar(&f.output, "output", "", "also write documents into this directory; - prints the rows, and records them only if --store is given")
	addChoiceFlag(cmd, &f.format, "format", "", "format of --output (default ndjson, and yaml in a directory)", rowFormats...)
	addChoiceFlag(cmd, &f.print, "print", "o", "short for --output - --format", rowFormats...)
	flags.BoolVar(&f.job.DryRun, "dry-run", false, "show what each sink would gain, change and lose, and write nothing")
	flags.BoolVar(&f.job.Prune, "prune", false, "end the rows of earlier runs' profiles and targets that this run lacks")
	flags.BoolVar(&f.job.TakeOver, "take-over", false, "continue what another writer recorded under this cluster's name")
	flags.BoolVar(&f.strict, "strict", false, "exit 1 if an attribute fails")
	completeContexts(cmd, &f.kubeconfig)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("profile", completeProfiles))
	return cmd
}

func (f *collectFlags) collect(cmd *cobra.Command) error {
	empty := refuseEmpty(cmd, "namespace", "profile", "context", "cluster", "store", "output", "config", "from", "digest-key-file")
	if err := cmp.Or(empty, f.checkInput(), f.chooseOutput()); err != nil {
		return err
	}
	if err := f.loadConfig(cmd); err != nil {
		return err
	}
	if err := f.chooseRecords(stderr(cmd)); err != nil {
		return err
	}
	pack.UseDisk()
	origins, err := f.origins(cmd.Context(), cmd.InOrStdin(), stderr(cmd))
	if err != nil {
		return err
	}
	// Files have been read by now, which makes much garbage and keeps little.
	keepHeapTight()
	if f.watch {
		return f.runWatch(cmd, origins)
	}
	return f.runOnce(cmd, origins)
}

func (f *collectFlags) loadConfig(cmd *cobra.Command) (err error) {
	f.config.Stdin = cmd.InOrStdin()
	f.config.Prune = f.job.Prune
	f.config.All = f.job.All
	f.config.Backends = all.Registry()
	f.config.ChooseDigestKey = f.chooseDigestKey
	f.job.Config, err = files.Load(cmd.Context(), f.config)
	if err != nil {
		return err
	}
	warn(cmd, f.job.Config.Warnings...)
	return nil
}

// chooseDigestKey makes a key only for a run that writes nothing but the store.
// Rows that go elsewhere must not depend on a key that the user does not know of.
func (f *collectFlags) chooseDigestKey(hasSinks bool) ([]byte, error) {
	if path := cmp.Or(f.digestKeyFile, os.Getenv("KOLLECT_DIGEST_KEY_FILE")); path != "" {
		return digestkey.Read(path)
	}
	store, err := f.storePath()
	if err != nil || store == "" || f.readsUnnamedInput() {
		return nil, err
	}
	onlyStore := !hasSinks && !f.printing && f.job.Directory == "" && !f.job.DryRun
	return digestkey.Beside(store, onlyStore)
}

func (f *collectFlags) checkInput() error {
	for _, name := range f.job.Namespaces {
		if len(validation.IsDNS1123Label(name)) > 0 {
			return fmt.Errorf("-n %q is not the name of a namespace; for all of them, leave -n out", name)
		}
	}
	fromFiles := len(f.from) > 0
	switch {
	case len(f.cluster) > maxClusterName || !utf8.ValidString(f.cluster) || strings.ContainsFunc(f.cluster, unicode.IsControl):
		return fmt.Errorf("--cluster takes up to %d bytes of printable text", maxClusterName)
	case fromFiles && len(f.contexts) > 0:
		return errors.New("--from reads files in place of a cluster, so it takes no --context; name them with --cluster")
	case fromFiles && f.watch:
		return errors.New("--watch follows a cluster, not --from")
	case f.watch && f.job.DryRun:
		return errors.New("--dry-run shows one run, so it takes no --watch")
	case slices.Contains(f.from, "-") && slices.Contains(f.config.Paths, "-"):
		return errors.New("--from and --config cannot both read standard input")
	}
	return nil
}

func (f *collectFlags) chooseOutput() error {
	f.printing = f.print != "" || f.output == "-"
	f.job.Format = format.Format(cmp.Or(f.print, f.format))
	switch {
	case slices.Contains(rowFormats, f.output):
		return fmt.Errorf("--output takes a directory: for that format use -o %s, and for a directory of that name ./%[1]s", f.output)
	case f.print != "" && (f.output != "" && f.output != "-" || f.format != "" && f.format != f.print):
		return errors.New("-o is short for --output - --format, so it takes neither")
	case !f.printing && f.output == "" && f.format != "":
		return fmt.Errorf("--format goes with --output: to print the rows, use -o %s", f.format)
	case !f.printing && (f.job.Format == format.CSV || f.job.Format == printer.Table):
		return errors.New("a directory takes --format yaml, json or ndjson")
	case f.printing && f.watch && f.job.Format != "" && f.job.Format != format.NDJSON:
		return errors.New("--watch prints a line for each change, so its format is ndjson")
	case f.printing:
		f.job.Format = cmp.Or(f.job.Format, format.NDJSON)
	default:
		f.job.Directory = f.output
	}
	return nil
}

// chooseRecords decides what is written, once it is known whether there are sinks.
func (f *collectFlags) chooseRecords(out printer.Stream) (err error) {
	hasSinks := slices.ContainsFunc(f.job.Config.Inventories, func(each files.Inventory) bool { return len(each.Sinks) > 0 })
	if f.printing && hasSinks {
		summary.Note(out, "the rows are printed, and not sent to the sinks")
	}
	if f.readsUnnamedInput() {
		if f.store != "" && f.store != "none" || f.job.Directory != "" || hasSinks && !f.printing {
			return errors.New("standard input has no name to be recorded under: give --cluster NAME")
		}
		if !f.printing {
			f.printing = true
			f.job.Format = format.NDJSON
			summary.Note(out, "standard input has no name, so its rows are only printed; --cluster NAME records them")
		}
	}
	f.job.Printed = f.printing
	f.job.Recall = summary.MaxChangesNamed
	f.job.Store, err = f.storePath()
	return err
}

func (f *collectFlags) readsUnnamedInput() bool {
	return len(f.from) > 0 && f.from[0] == "-" && f.cluster == ""
}

// storePath is empty if the run writes no store.
func (f *collectFlags) storePath() (path string, err error) {
	path = f.store
	if path == "" && !f.printing {
		path, err = sqlite.DefaultPath()
	}
	if err != nil || path == "" || path == "none" {
		return "", err
	}
	address, err := store.Address{Store: path}.Resolve()
	switch {
	case address.IsPostgres() && f.store == "":
		// $KOLLECT_STORE names a fleet's database for questions, which a casual run must not write to.
		return sqlite.HomePath()
	case address.IsPostgres():
		return "", errors.New("the store of `collect` is a SQLite file; to write to Postgres, put a KollectDatabaseSink in --config")
	}
	return path, explainStore(err)
}
