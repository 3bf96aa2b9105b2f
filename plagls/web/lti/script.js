// The browser's steps of a login, a deep link and a dynamic registration. See login.py.

/** Returns the result of `operation`, or false if the browser denies this frame its storage. */
function tryStorage(operation) {
  try {
    return operation();
  } catch {
    return false;
  }
}

function showFallback() {
  document.getElementById("lti-progress").hidden = true;
  document.getElementById("lti-fallback").hidden = false;
}

const steps = {
  login({ dataset: { key, url } }) {
    const hasCookie = tryStorage(() => document.cookie.includes(key));
    const isStored = tryStorage(() => {
      sessionStorage.setItem(key, "1");
      return true;
    });
    if (hasCookie || isStored) location.replace(url);
    else showFallback();
  },
  checkStorage(form) {
    if (tryStorage(() => sessionStorage.getItem(form.dataset.key))) form.submit();
    else showFallback();
  },
  submitForm(form) {
    form.submit();
  },
  closeRegistration(button) {
    button.addEventListener("click", () => {
      (window.opener ?? window.parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
    });
  },
};

const element = document.querySelector("[data-lti-step]");
steps[element.dataset.ltiStep](element);
