package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kollect/kollect/internal/cli/render"
	"github.com/kollect/kollect/internal/selector"
	"github.com/kollect/kollect/internal/store"
)

// selectorFlags are Salt's flags for the forms of a selector. Each takes the
// place of the SELECTOR argument, which is a glob.
type selectorFlags struct {
	form selector.Form // zero until a flag is given
	text string
	cmd  *cobra.Command
}

func (f *selectorFlags) add(cmd *cobra.Command) {
	f.cmd = cmd
	add := func(form selector.Form, name, shorthand, usage string) {
		cmd.Flags().FuncP(name, shorthand, usage, func(text string) error {
			// Letting the last one win would select more than was meant.
			if f.form != 0 {
				return errors.New("give one selector; combine several with -C 'G@a:b and G@c:d'")
			}
			f.form, f.text = form, text
			return nil
		})
	}
	add(selector.List, "list", "L", "select exactly these `IDs`, separated by commas; - reads them from standard input")
	add(selector.Regexp, "pcre", "E", "select the IDs that start with a match of `REGEX`")
	add(selector.Grain, "grain", "G", "select by a grain, as `GRAIN:GLOB`")
	add(selector.GrainRegexp, "grain-pcre", "P", "select by a grain, as `GRAIN:REGEX`")
	add(selector.Compound, "compound", "C", "select by an `EXPRESSION` of globs, G@, P@, L@, E@ and T@, with and, or, not")
}

// take returns the selector of the flag, else that of the first argument, else
// nil, which selects everything; and the arguments that are left.
func (f *selectorFlags) take(args []string) (*selector.Selector, []string, error) {
	form, text := f.form, f.text
	if form == 0 {
		if len(args) == 0 {
			return nil, nil, nil
		}
		form, text, args = selector.Glob, args[0], args[1:]
	}
	if text == "-" && (form == selector.Glob || form == selector.List) {
		// One byte more than a selector may have is enough for it to be refused.
		decoded := transform.NewReader(f.cmd.InOrStdin(), unicode.BOMOverride(transform.Nop))
		ids, err := io.ReadAll(io.LimitReader(decoded, selector.MaxBytes+1))
		if err != nil {
			return nil, nil, err
		}
		if len(bytes.TrimSpace(ids)) == 0 {
			return nil, nil, errors.New("standard input holds no ID")
		}
		// With a line break, even a single line is one ID, whatever commas it holds.
		form, text = selector.List, strings.TrimSuffix(string(ids), "\n")+"\n"
	}
	chosen, err := selector.ParseSelector(form, text)
	return chosen, args, err
}

// only is take for a command that has no other argument.
func (f *selectorFlags) only(args []string) (*selector.Selector, error) {
	chosen, rest, err := f.take(args)
	if len(rest) > 0 {
		return nil, errors.New("give one selector, in quotes; list several IDs with -L a,b")
	}
	return chosen, err
}

// filterFlags choose among stored rows.
type filterFlags struct {
	selector      selectorFlags
	where, labels string
}

func (f *filterFlags) add(cmd *cobra.Command) {
	f.selector.add(cmd)
	cmd.Flags().StringVar(&f.where, "where", "", "only rows for which this `CEL` holds; it sees attributes, cluster, id, kind, name, now and row")
	cmd.Flags().StringVarP(&f.labels, "selector", "l", "", "only objects with these `LABELS`, as kubectl takes them")
}

// rowFilter is what filterFlags and a command's arguments ask of a row.
type rowFilter struct {
	*store.Filter
	chosen *selector.Selector
	labels *store.LabelFilter
}

// compile takes a selector, or kinds and names as kubectl does.
func (f *filterFlags) compile(ctx context.Context, s *store.Snapshot, args []string) (rowFilter, error) {
	if err := refuseEmpty(f.selector.cmd, "where", "selector"); err != nil {
		return rowFilter{}, err
	}
	chosen, err := f.choose(ctx, s, args)
	if err != nil {
		return rowFilter{}, err
	}
	filter := rowFilter{chosen: chosen}
	if filter.Filter, err = store.NewFilter(chosen, f.where); err != nil {
		return rowFilter{}, err
	}
	if f.labels != "" {
		filter.labels, err = store.NewLabelFilter(f.labels)
	}
	return filter, err
}

func (f *filterFlags) choose(ctx context.Context, s *store.Snapshot, args []string) (*selector.Selector, error) {
	switch {
	case len(args) == 0 || f.selector.form != 0 || !selector.IsKubectlForm(args[0]):
		return f.selector.only(args)
	case len(args) == 1 && args[0] == "all":
		return nil, nil
	}
	refs, err := parseKubectlRefs(ctx, s, args)
	if err != nil {
		return nil, err
	}
	return selector.OfRefs(refs)
}

// ifLabelled returns visit for the changes whose row has the labels, before or after.
func (f rowFilter) ifLabelled(ctx context.Context, s *store.Snapshot, visit func(store.Change) error) func(store.Change) error {
	return func(change store.Change) error {
		for _, v := range []*store.Version{change.After, change.Before} {
			if v == nil {
				continue
			}
			passes, err := f.labels.Passes(ctx, s, v)
			if err != nil {
				return err
			}
			if passes {
				return visit(change)
			}
		}
		return nil
	}
}

// withLabels tells a query which changes ifLabelled lets through.
func (f rowFilter) withLabels(ctx context.Context, s *store.Snapshot, query store.ChangeQuery) store.ChangeQuery {
	query.Uses = func(change store.Change) (labelled bool) {
		// After an error a change is at worst listed twice.
		_ = f.ifLabelled(ctx, s, func(store.Change) error {
			labelled = true
			return nil
		})(change)
		return labelled
	}
	return query
}

// labelWarnings says which objects -l could not judge.
func (f rowFilter) labelWarnings() []string {
	kinds := f.labels.Unjudged()
	if len(kinds) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("-l cannot judge %s, whose labels are not recorded: name the kinds that you mean, or collect with --all", render.SomeOf(kinds))}
}
