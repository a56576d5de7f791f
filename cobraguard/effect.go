package cobraguard

import (
	"fmt"
	"slices"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/verb"
)

// An Effect is what a command does to the world. The zero Effect is Irreversible.
type Effect int

// The effects, gravest first.
const (
	Irreversible = Effect(action.Irreversible) // destroys, or is final; an agent is blocked
	Remote       = Effect(action.Remote)       // changes something on another machine; an agent must ask
	Write        = Effect(action.Write)        // an ordinary change on this machine
	Read         = Effect(action.Read)         // changes nothing
)

func (e Effect) String() string { return e.checked().String() }

// checked takes a number that is no effect for the gravest.
func (e Effect) checked() action.Effect {
	if e != Remote && e != Write && e != Read {
		return action.Irreversible
	}
	return action.Effect(e)
}

// SetEffect states the effect of cmd, in place of its verb's. Subcommands do not inherit it.
func SetEffect(cmd *cobra.Command, effect Effect) { annotate(cmd, effectKey, effect.String()) }

// SetFlagEffect states the least that a call does when it gives one of cmd's
// flags, local or persistent. It panics if cmd has no such flag.
func SetFlagEffect(cmd *cobra.Command, name string, effect Effect) {
	value := []string{effect.String()}
	if cmd.Flags().SetAnnotation(name, effectKey, value) != nil && cmd.PersistentFlags().SetAnnotation(name, effectKey, value) != nil {
		panic(fmt.Sprintf("cobraguard: %s has no flag --%s", cmd.CommandPath(), name))
	}
}

// effectFuncs holds a func(Call) Effect by *cobra.Command.
var effectFuncs sync.Map

// SetEffectFunc has effect look at each call of cmd, and can only make it
// graver. The hook calls it before cmd runs, in another process and folder, so it
// must depend on nothing but the Call. Text that is not known until the shell
// runs comes as a NUL byte. Then, or if it panics, an agent must at least ask.
func SetEffectFunc(cmd *cobra.Command, effect func(Call) Effect) { effectFuncs.Store(cmd, effect) }

func effectFunc(cmd *cobra.Command) func(Call) Effect {
	stored, _ := effectFuncs.Load(cmd)
	effect, _ := stored.(func(Call) Effect)
	return effect
}

// stated reads the value of an annotation.
func stated(name string) (effect action.Effect) {
	_ = effect.UnmarshalText([]byte(name)) // a wrong name leaves the gravest
	return effect
}

// baseEffect is what cmd does whatever its arguments. It is sure if it is
// stated, or if the name is a verb that nothing else contradicts.
func baseEffect(cmd *cobra.Command) (effect action.Effect, sure bool) {
	if name, ok := cmd.Annotations[effectKey]; ok {
		return stated(name), true
	}
	if isCobras(cmd) {
		return action.Read, true
	}
	if !cmd.HasParent() {
		return action.Remote, false
	}
	var above *action.Effect
	if slices.ContainsFunc(wordsOf(cmd.Parent())[1:], verb.Irreversible) {
		above = new(action.Irreversible)
	}
	named, known := verb.Effect(cmd.Name())
	effect, _ = verb.Command(cmd.Name(), cmd.Aliases, cmd.Short, above)
	// Nobody reviews this, so a description alone does not make a read.
	effect = effect.Graver(named)
	return effect, known && effect == named && (effect == action.Irreversible || len(verb.Split(cmd.Name())) == 1)
}

func flagEffect(flag *pflag.Flag) action.Effect {
	if names := flag.Annotations[effectKey]; len(names) > 0 {
		return stated(names[0])
	}
	if isSwitch(flag) {
		return verb.Switch(flag.Name)
	}
	return action.Read
}

func isSwitch(flag *pflag.Flag) bool {
	return flag != nil && flag.Value.Type() == "bool" && flag.NoOptDefVal != ""
}

// A TB is the part of [testing.TB] that CheckEffects needs.
type TB interface {
	Helper()
	Errorf(format string, args ...any)
}

// CheckEffects fails a test for each command beneath root whose effect is only
// a guess: it is not stated, and the name is not plainly a known verb. It also
// fails for a command that has the name of another, as a later "agent" would.
func CheckEffects(t TB, root *cobra.Command) {
	t.Helper()
	var faults []string
	walk(root, func(cmd *cobra.Command) {
		if effect, sure := baseEffect(cmd); cmd.Runnable() && !sure {
			faults = append(faults, fmt.Sprintf("the effect of %q is only a guess (%s); state it with cobraguard.SetEffect", cmd.CommandPath(), effect))
		}
		if cmd.HasParent() && child(cmd.Parent(), cmd.Name()) != cmd {
			faults = append(faults, fmt.Sprintf("there are two commands called %q; add yours before cobraguard.Attach", cmd.CommandPath()))
		}
	})
	for _, fault := range faults {
		t.Errorf("%s", fault)
	}
}
