<%@ page contentType="text/html;charset=UTF-8" session="false" trimDirectiveWhitespaces="true" %>
<table><% for (int row = 0; row < 20; row++) { %><tr><td><%= row %><% } %></table>${param.n * 2}
