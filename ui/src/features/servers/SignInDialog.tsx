import { ExternalLink, LoaderCircle } from "lucide-react";
import { type SubmitEvent, useEffect, useEffectEvent, useState } from "react";
import type { Consent, HubError } from "../../api/generated";
import { ask, openLink } from "../../api/shell";
import { Button, CopyButton } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { Loading } from "../../components/Empty";
import { FieldError, TextField } from "../../components/Field";
import { Notice } from "../../components/Notice";
import { Scrolling } from "../../components/Scrolling";
import { toast } from "../../components/Toasts";

type Props = { name: string; onClose: () => void };

/** Closing it cancels the sign-in. */
export function SignInDialog({ name, onClose }: Props) {
  const [consent, setConsent] = useState<Consent>();
  const [error, setError] = useState<HubError>();
  const waiting = error === undefined;

  const succeed = useEffectEvent(() => {
    toast(`Signed in to “${name}”.`);
    onClose();
  });
  useEffect(() => {
    if (!waiting) return;
    const controller = new AbortController();
    ask("SignIn", { name }, { signal: controller.signal, onUpdate: setConsent }).then(succeed, (error: HubError) => {
      setConsent(undefined);
      setError(error);
    });
    return () => controller.abort();
  }, [name, waiting]);

  return (
    <Dialog title={`Sign in to ${name}`} description="You give your consent in your browser." onClose={onClose}>
      <div className="dialog-body">
        {error ? (
          <Notice tone="danger" title="The sign-in did not finish">
            {error.message}
          </Notice>
        ) : consent ? (
          <ConsentSteps name={name} consent={consent} />
        ) : (
          <Loading text="Asking the server how to sign in…" />
        )}
      </div>
      <footer className="dialog-footer">
        {consent && (
          <span className="status grow" role="status">
            <LoaderCircle className="spin" /> Waiting for your answer, for up to five minutes
          </span>
        )}
        <Button onClick={onClose}>Cancel</Button>
        {error && (
          <Button variant="primary" onClick={() => setError(undefined)}>
            Try again
          </Button>
        )}
      </footer>
    </Dialog>
  );
}

function ConsentSteps({ name, consent: { url, redirect_uri } }: { name: string; consent: Consent }) {
  const [browserError, setBrowserError] = useState<HubError>();
  const [address, setAddress] = useState("");
  const [addressError, setAddressError] = useState<HubError>();

  // An effect, so that the address is on screen before the browser starts.
  useEffect(() => {
    openLink(url).catch(setBrowserError);
  }, [url]);

  function finish(event: SubmitEvent) {
    event.preventDefault();
    ask("FinishSignIn", { name, address }).catch(setAddressError);
  }

  return (
    <>
      <div className="field">
        <span className="field-label">If your browser did not open, go to this address</span>
        <Scrolling className="consent-address inset code selectable">{url}</Scrolling>
        <FieldError message={browserError?.message} />
        <div className="buttons">
          <CopyButton text={url} label="Copy address" />
          <Button icon={ExternalLink} onClick={() => openLink(url).catch(setBrowserError)}>
            Open again
          </Button>
        </div>
      </div>
      <form onSubmit={finish}>
        <TextField
          label="Is the browser on another machine? Paste the address it ends on"
          className="code"
          value={address}
          error={addressError?.message}
          hint={
            <>
              That page will not load there. Its address starts with the redirect URI,{" "}
              <code className="selectable">{redirect_uri}</code>
            </>
          }
          button={
            <Button type="submit" disabled={!address.trim()}>
              Finish
            </Button>
          }
          onChange={(next) => {
            setAddress(next);
            setAddressError(undefined);
          }}
        />
      </form>
    </>
  );
}
