<?php
// Answers with a 500, of an exception or for a reason of its own. The way is the request's path.

class Response
{
    const HTTP_INTERNAL_SERVER_ERROR = 500;
    public function __construct(public int $status = 500, public string $text = '') {}
    public function send() { http_response_code($this->status); echo $this->text; }
}

function connect() { throw new DomainException(); }
function note(string $text, array $more = []) { try { throw new LengthException(); } catch (Throwable) {} }
function render(Throwable $e) { return new Response(text: get_class($e)); }
function showErrorPage() { note(''); header('HTTP/1.1 503 Service Unavailable'); }

function logged() { try { connect(); } catch (Throwable $e) { note($e->getMessage(), ['e' => $e]); } return new Response(); }
function ignored() { try { connect(); } catch (LengthException | DomainException) {} return new Response(text: 'x'); }
function replaced() { try { connect(); } catch (Exception $e) { $text = $e->getMessage(); note($text); } return new Response(); }
function later() { (new Response(text: 'x'))->send(); flush(); returned(); exit; }

function returned() { try { connect(); } catch (LengthException | DomainException $e) { return render($e); } }
function assigned() { try { connect(); } catch (Throwable $e) { $page = render($e); } note(''); return $page; }
function wrapped() { try { connect(); } catch (Exception $e) { return new Response(text: "{$e->getCode()}!"); } }
function named() { try { connect(); } catch (DomainException) { return new Response(Response::HTTP_INTERNAL_SERVER_ERROR); } }
function shown() { try { connect(); } catch (DomainException $e) { showErrorPage(); exit; } }
function shownUnnamed() { try { connect(); } catch (Throwable) { showErrorPage(); exit; } }

substr($_SERVER['REQUEST_URI'], 1)()->send();
