document.body.append("Jarvis");
